"""A first experiment: stock MaskablePPO learns the smallest Fortress, and is scored beside random play.

python examples/first_experiment.py
"""

from sb3_contrib import MaskablePPO

from fortress_agents.sb3_agent import Sb3Agent
from fortress_agents.sb3_env import FortressVecEnv
from fortress_experiments import evaluate

envs = FortressVecEnv(128, "fortress-4x4")
model = MaskablePPO("MlpPolicy", envs, learning_rate=0.002, n_steps=32, batch_size=512, n_epochs=2, seed=0)
model.learn(200_000)
print(evaluate({"ppo": Sb3Agent(model, sampled=True), "random": "random"}, "1-2000", game="fortress-4x4"))
