"""What runs inside PrimAITE's interpreter.

It may be as old as Python 3.8 and has nothing of qblue, so these modules import only each other, the standard library
and what PrimAITE itself needs.
"""
