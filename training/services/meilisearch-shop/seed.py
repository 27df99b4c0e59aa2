import os
import time

import meilisearch

client = meilisearch.Client(f"http://127.0.0.1:{os.environ['PORT']}", "example-tea-shop-key")
for _ in range(240):
    if client.is_healthy():
        break
    time.sleep(0.25)


def add(index, fields, rows):
    documents = [{"id": n, **dict(zip(fields.split(), row, strict=True))} for n, row in enumerate(rows, 1)]
    client.wait_for_task(client.index(index).add_documents(documents, "id").task_uid, 60_000)


add(
    "products",
    "name category price stock origin",
    [
        ("Earl Grey Classic", "black", 6.5, 40, "Sri Lanka"),
        ("Earl Grey Cream", "black", 7.0, 18, "Sri Lanka"),
        ("Assam Breakfast", "black", 5.5, 62, "India"),
        ("Darjeeling First Flush", "black", 14.0, 0, "India"),
        ("Sencha", "green", 8.0, 25, "Japan"),
        ("Matcha Ceremonial", "green", 24.0, 9, "Japan"),
        ("Matcha Culinary", "green", 12.0, 14, "Japan"),
        ("Jasmine Pearls", "green", 11.0, 0, "China"),
        ("Rooibos Vanilla", "herbal", 5.0, 33, "South Africa"),
        ("Chamomile", "herbal", 4.5, 21, "Egypt"),
        ("Peppermint", "herbal", 4.0, 48, "Egypt"),
        ("Milk Oolong", "oolong", 13.0, 7, "Taiwan"),
        ("Cast Iron Teapot", "teaware", 45.0, 3, "Japan"),
        ("Glass Teapot", "teaware", 22.0, 11, "China"),
        ("Bamboo Whisk", "teaware", 15.0, 6, "Japan"),
    ],
)
add(
    "faq",
    "question answer",
    [
        ("How much is shipping?", "3.95, free over 40."),
        ("Can I return an order?", "Unopened items within 14 days."),
        ("Do you ship abroad?", "EU only."),
    ],
)
add(
    "recipes",
    "title tea minutes",
    [
        ("Matcha latte", "Matcha Culinary", 5),
        ("Iced mint tea", "Peppermint", 20),
        ("London fog", "Earl Grey Classic", 8),
    ],
)
add(
    "stockists",
    "name town phone",
    [
        ("Corner Deli", "Bath", "01632 960011"),
        ("Corner Books", "Wells", "01632 960022"),
        ("Green Grocer", "Frome", "01632 960033"),
    ],
)
add("products_test", "name", [("dummy",)])
add("xmas_2024", "name", [("Spiced gift box",)])
add("xmas_2025", "name", [("Advent tea calendar",), ("Winter chai tin",)])
client.wait_for_task(client.create_index("summer_promo", {"primaryKey": "id"}).task_uid, 60_000)
settings = {
    "filterableAttributes": ["category", "price", "stock"],
    "sortableAttributes": ["price"],
    "synonyms": {"redbush": ["rooibos"]},
}
client.wait_for_task(client.index("products").update_settings(settings).task_uid, 60_000)
client.wait_for_task(
    client.index("stockists").add_documents([{"name": "Harbour Cafe", "town": "Watchet"}]).task_uid, 60_000
)
for description, actions in [
    ("Website search box", ["search"]),
    ("Pixelworks agency", ["*"]),
    ("Old till", ["documents.add"]),
    ("Market stall tablet", ["search"]),
]:
    client.create_key({"description": description, "actions": actions, "indexes": ["products"], "expiresAt": None})
