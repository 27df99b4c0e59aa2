"""A bike rental's notebooks. A cell that starts with '# ' is text, and ' => ' sets off a stored output."""

import json
from pathlib import Path

NOTEBOOKS = {
    "analysis/churn": [
        "# Churn of subscribers\nAuthor: Anna Miller",
        "import pandas as pd\nriders = pd.read_csv('data/riders_2025.csv')",
        "riders = riders[riders.trips >= 3]\nprint(len(riders)) => 18240",
        "print(riders.churned.mean()) => 0.127",
        "# Conclusion\nRiders who wait over ten minutes for a bike leave twice as often.",
    ],
    "analysis/churn_v2": [
        "# Churn of subscribers, with students\nAuthor: Tom Miller",
        "riders = pd.read_csv('data/riders_all.csv')",
        "print(riders.churned.mean()) => 0.164",
    ],
    "analysis/pricing_test": [
        "# Pricing experiment",
        "ALPHA = 0.1",
        "print(conversion) => control 4.1%, day pass 5.3%, p = 0.02",
        "# Recomendation\nLaunch the day pass.",
    ],
    "analysis/weather": [
        "# Rain and trips",
        "rain.plot(x='mm', y='trips')",
        "import pandas as pd\nrain = pd.read_csv('/Users/tom/Desktop/rain.csv')",
    ],
    "models/demand": [
        "# Demand forecast",
        "from sklearn.ensemble import RandomForestRegressor",
        "model = RandomForestRegressor(n_estimators=100, max_depth=6)",
        "train, test = train_test_split(trips, test_size=0.3)",
        "print('MAE', error) => MAE 14.2",
    ],
    "models/demand_baseline": ["# Baseline: same day last week", "print('MAE', error) => MAE 21.9"],
    "models/battery": ["# Battery wear", "EPOCHS = 10\nLEARNING_RATE = 0.01", "fit(cells) => loss 0.31", ""],
    "ops/latency": [
        "# Unlock latency",
        "THRESHOLD_MS = 800",
        "print(p99_by_region) => north 640, harbour 1910, old town 720",
        "print('DEBUG', raw)",
    ],
    "ops/nightly_load": [
        "# Nightly load",
        "DB_HOST = 'db-old.internal'",
        "trips = trips.drop(columns=['phone', 'birth_date'])",
        "trips['station_id'] => KeyError: 'station_id'",
    ],
    "ops/capacity": [
        "# Dock capacity",
        "import numpy as np",
        "import pandas as pd",
        "DOCKS = 420\nprint(DOCKS) => 420",
    ],
    "reports/q1_draft": ["# Q1 report\nStatus: draft", "print(revenue) => 412000 EUR", "# Outlook\nTo be written."],
    "reports/q2_draft": ["# Q2 report\nStatus: draft", "print(revenue) => 538000 EUR", "# Outlook\nTo be written."],
    "reports/customers": ["# Top riders", "top.head(2) => rosa@mail.example 311, li@mail.example 287"],
    "reports/template": ["# Title", "import pandas as pd", "# Findings"],
    "teaching/intro": ["# Introduction", "x = 1\nprint(x)\ny = 2\nprint(y)", "Try it yourself below."],
    "teaching/plots": ["# Plots", "import matplotlib.pyplot as plt", "plt.plot(hours, trips, color='red')"],
    "scratch/Untitled": ["1 + 1 => 2"],
    "scratch/Untitled1": ["# Station map", "stations.explore()"],
    "scratch/tmp_joins": ["left.merge(right)"],
    "scratch/old_survey": ["# Survey of 2022", "answers.describe()"],
    "scratch/old_survey_copy": ["# Survey of 2022", "answers.describe()"],
}

for name, sources in NOTEBOOKS.items():
    cells = []
    for number, text in enumerate(sources):
        source, _, output = text.partition(" => ")
        cell: dict[str, object] = {"id": f"c{number}", "cell_type": "markdown", "metadata": {}, "source": source}
        if not source.startswith("# "):
            outputs = [{"output_type": "stream", "name": "stdout", "text": output}] if output else []
            cell |= {"cell_type": "code", "execution_count": number if output else None, "outputs": outputs}
        cells.append(cell)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}
    path = Path(f"{name}.ipynb")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(notebook))
