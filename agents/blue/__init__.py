"""The Blue agent: PPO with DBM heads, its controls, and how a run is trained, stored and evaluated."""
