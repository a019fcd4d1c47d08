"""Speed, as ratios against peers measured side by side. Each module has a `run(options)`."""
