"""PPO self-play for Hearts, and the networks trained with it."""
