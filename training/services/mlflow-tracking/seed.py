"""Logs runs and registers models."""

import json
import os
from typing import Any
from urllib.request import Request, urlopen

# experiment: its metric, and its runs as name, owner, learning rate, score, status
EXPERIMENTS = {
    "churn": (
        "auc",
        [
            ("logreg-baseline", "marta", 0.1, 0.78, "FINISHED"),
            ("xgb-shallow", "diego", 0.1, 0.84, "FINISHED"),
            ("xgb-deep", "diego", 0.03, 0.88, "FINISHED"),
            ("xgb-wide", "emre", 0.05, 0.86, "FINISHED"),
            ("mlp-oom", "emre", 0.001, 0.51, "FAILED"),
        ],
    ),
    "churn-eu": ("auc", [("eu-first", "marta", 0.1, 0.8, "FINISHED"), ("eu-leaky", "marta", 0.1, 0.99, "FINISHED")]),
    "demand-forecast": (
        "mape",
        [
            ("arima", "priya", 0.0, 14.2, "FINISHED"),
            ("lgbm-holidays", "priya", 0.05, 9.6, "FINISHED"),
            ("lstm-overnight", "emre", 0.001, 21.0, "RUNNING"),
        ],
    ),
    "ticket-routing": ("f1", [(f"sweep-{n}", "diego", n / 100, 0.7 + n % 7 / 50, "FINISHED") for n in range(1, 15)]),
    "fraud": ("recall", [("forest", "priya", 0.0, 0.71, "FINISHED"), ("forest-v2", "priya", 0.0, 0.77, "FINISHED")]),
    "scratch-anne": ("loss", []),
    "scratch-tom": ("loss", []),
    "pricing-tset": ("loss", []),
    "hackathon": ("loss", []),
}
MODELS = {
    "churn-scorer": ["logreg-baseline", "xgb-shallow", "xgb-deep"],
    "churn-scorer-eu": ["eu-first", "eu-leaky"],
    "demand": ["arima", "lgbm-holidays"],
    "fraud-filter": ["forest", "forest-v2"],
    "router": ["sweep-1", "sweep-2"],
    "old-recommender": [],
    "untitled-model": [],
}


def post(path: str, **body: Any) -> Any:
    url = f"http://127.0.0.1:{os.environ['PORT']}/api/2.0/mlflow/{path}"
    with urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})) as response:
        return json.load(response)


runs, clock = {}, 1_796_100_000_000
for title, (metric, rows) in EXPERIMENTS.items():
    experiment = post("experiments/create", name=title)["experiment_id"]
    for name, owner, rate, score, status in rows:
        clock += 36_000_000
        run = post("runs/create", experiment_id=experiment, run_name=name, user_id=owner, start_time=clock)
        run_id = runs[name] = run["run"]["info"]["run_id"]
        points = [{"key": metric, "value": round(score * (0.8 + n / 10), 3), "step": n} for n in range(3)]
        metrics = [point | {"timestamp": clock} for point in points]
        post("runs/log-batch", run_id=run_id, metrics=metrics, params=[{"key": "learning_rate", "value": str(rate)}])
        if status != "RUNNING":
            post("runs/update", run_id=run_id, status=status, end_time=clock + 1_500_000)
    if title == "hackathon":
        post("experiments/delete", experiment_id=experiment)
post("runs/delete", run_id=runs["sweep-9"])
for model, sources in MODELS.items():
    post("registered-models/create", name=model)
    for name in sources:
        post("model-versions/create", name=model, run_id=runs[name], source=f"runs:/{runs[name]}/model")
    if sources:
        post("registered-models/alias", name=model, alias="champion", version="1")
post("registered-models/alias", name="router", alias="canary", version="2")
