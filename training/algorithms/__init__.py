"""What the policy learns from: PPO, counterfactual learning and distillation."""
