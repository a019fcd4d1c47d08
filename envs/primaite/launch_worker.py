"""The script that PrimAITE's interpreter runs. It loads `worker/` as a top-level package, apart from the rest."""

import runpy

if __name__ == "__main__":
    runpy.run_module("worker", run_name="__main__")
