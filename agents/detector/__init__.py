"""The RBM intrusion detector. Only `estimator` imports scikit-learn, and only `on_torch` imports torch."""
