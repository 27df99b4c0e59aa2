"""Shopify's and WooCommerce's product exports are served as they come."""

import json
from datetime import date, timedelta

import pytest
from bank import open_store

import rsta
from rsta.candidates.items import source as item_source
from rsta.candidates.items.reading import read_items
from rsta.candidates.items.source import ItemSource
from rsta.config.sources import SourceConfig

TODAY = date(2030, 6, 15)
SHOPIFY_HEADERS = [
    "Handle,Title,Body (HTML),Published,Status,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,"
    "Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,Cost per item,Image Src",
    "URL handle,Title,Description,Published on online store,Status,Option1 name,Option1 value,SKU,Inventory tracker,"
    "Inventory quantity,Continue selling when out of stock,Price,Compare-at price,Cost per item,Product image URL",
]
SHOPIFY_ROWS = """
fjord,Wool jumper,<p>Warm</p>,true,active,Size,8,FJ-8,shopify,0,deny,60.00,80.00,20,https://img.example/1
fjord,,,,,,10,FJ-10,shopify,4,deny,65.00,,20,
fjord,,,,,,12,'0012,shopify,-2,continue,65.00,,20,
fjord,,,,,,XL,,shopify,2,deny,70.00,,20,
fjord,,,,,,,,,,,,,,https://img.example/2
mug,Mug,,TRUE,active,Title,Default Title,,,0,deny,9.50,,,
dune,Linen shirt,,true,draft,Size,8,DU-8,shopify,9,deny,35.00,,,
dune,,,,,,10,DU-10,shopify,9,deny,35.00,,,
cove,Cap,,false,active,Size,8,CO-8,shopify,9,deny,15.00,,,
Total,,,,,,,,,31,,354.50,,,
"""
WOO = """\
ID,Type,SKU,Name,Published,Description,Date sale price starts,Date sale price ends,In stock?,Stock,Low stock amount,\
Backorders allowed?,Sold individually?,Sale price,Regular price,Parent,Attribute 1 name,Attribute 1 value(s),Meta: _key
10,variable,HOOD,Hoodie,1,Soft cotton,,,1,3,1,0,0,,,,Color,"Red, Blue",s3cret
11,variation,HOOD-R,Hoodie - Red,1,,,,1,parent,,0,0,40,45,HOOD,Color,Red,
12,"variation, virtual",,Hoodie,1,,,,1,parent,,0,0,,45,id:10,Color,Blue,
20,simple,KET-1,Steel kettle,1,,2030-06-01 0:00:00,2030-06-15 23:59:59,1,5,,0,0,25,40,,,,
21,simple,KET-2,Tin kettle,1,,2030-07-01 0:00:00,,backorder,'-2,,notify,0,5,20,,,,
22,simple,KET-3,Copper kettle,1,,,,0,,,0,0,,240,,,,
23,simple,KET-4,Gold kettle,'-1,,,,1,,,0,0,,900,,,,
24,simple,KET-5,Clay kettle,1,,,,1,,,0,0,,,,,,
25,external,KET-6,Glass kettle,1,,,,1,,,0,0,,30,,,,
26,simple,KET-7,Iron kettle,1,,,,1,,,0,1,,30,,,,
30,variable,COAT,Coat,0,,,,1,,,0,0,,,,Size,S,
31,variation,COAT-S,Coat - S,1,,,,1,,,0,0,,99,COAT,Size,S,
"""


def read(folder, text, **settings):
    """The items by id; and for each, its price and how many of 100 can be bought."""
    (folder / "export.csv").write_text(text, encoding="utf-8-sig")
    items = read_items(SourceConfig(items=folder / "export.csv", **settings), folder, TODAY)
    assert items.skipped == []
    columns = items.columns
    offers = {i["id"]: (columns.price_of(i), sum(columns.in_stock(i, n + 1) for n in range(100))) for i in items.rows}
    return {item["id"]: columns.public(item) for item in items.rows}, offers


@pytest.mark.parametrize("header", SHOPIFY_HEADERS)
def test_each_shopify_variant_is_an_item_with_its_own_price_and_stock(tmp_path, header):
    items, offers = read(tmp_path, header + SHOPIFY_ROWS)
    assert offers == {
        "FJ-8": (60, 0),
        "FJ-10": (65, 4),
        "0012": (65, 100),
        "fjord/XL": (70, 2),
        "mug": (9.5, 100),
        "DU-8": (35, 0),
        "DU-10": (35, 0),
        "CO-8": (15, 0),
    }
    assert (items["FJ-10"]["title"], items["FJ-10"]["size"], items["mug"]["title"]) == ("Wool jumper - 10", "10", "Mug")
    assert "Warm" in items["FJ-10"].values()
    assert not {4, 20, "deny"} & set(items["FJ-10"].values())


def test_woocommerce_gives_the_days_price_and_only_what_is_for_sale(tmp_path):
    items, offers = read(tmp_path, WOO)
    assert offers == {
        "11": (40, 3),
        "12": (45, 3),
        "20": (25, 5),
        "21": (20, 100),
        "22": (240, 0),
        "23": (900, 0),
        "24": (None, 0),
        "25": (30, 0),
        "26": (30, 1),
        "31": (99, 0),
    }
    assert {"title": "Hoodie - Blue", "color": "Blue", "description": "Soft cotton"}.items() <= items["12"].items()
    assert "s3cret" not in json.dumps(items)


def test_the_columns_that_the_operator_names_hold(tmp_path):
    _, offers = read(tmp_path, WOO, id="SKU", price="Regular price")
    assert (offers["KET-1"], offers["KET-4"]) == ((40, 5), (900, 0))


def test_a_sale_whose_dates_cannot_be_read_is_named_and_gives_no_lower_price(tmp_path, caplog):
    _, offers = read(tmp_path, WOO.replace("2030-06-01 0:00:00", "01/06/2030"))
    assert (offers["20"], "such as 20" in caplog.text) == ((40, 5), True)


def test_a_sale_ends_while_the_service_runs(tmp_path, monkeypatch):
    class Calendar(date):
        now = TODAY
        today = classmethod(lambda cls: cls.now)

    monkeypatch.setattr(item_source, "date", Calendar)
    (tmp_path / "export.csv").write_text(WOO)
    source, prices = ItemSource(SourceConfig(items=tmp_path / "export.csv"), tmp_path, tmp_path), []
    for Calendar.now in (TODAY, TODAY + timedelta(days=1)):
        source.refresh()
        prices.append(source.index.get("20")["price"])
    assert prices == [25, 40]


@pytest.mark.parametrize("on_disk", [False, True])
def test_the_gateway_knows_an_item_by_id_or_sku_and_adds_up_a_shared_stock(tmp_path, monkeypatch, on_disk):
    if on_disk:
        monkeypatch.setattr(item_source, "MAX_IN_MEMORY", 0)
    calls = [
        ("ran", "order", {"sku": "hood-r", "quantity": 2}),
        ("refused", "order", {"sku": "HOOD-R", "quantity": 3}),
        ("refused", "order", {"sku": "KET-3"}),
        ("refused", "order", {"sku": "HOOD"}),
        ("ran", "order_variant", {"product_id": 10, "variation_id": 12}),
        ("refused", "order_variant", {"product_id": 30, "variation_id": 31}),
    ]
    with open_store(tmp_path, items=WOO) as store:
        run = store.service.run_action
        for status, tool, parameters in calls:
            assert run(f"store.{tool}", parameters, principal={"budget": 100}, k=0).status == status, parameters
        shared = [run("store.order_many", {"skus": ["11", "11", "12", *more]}, k=0).status for more in ([], ["12"])]
        assert shared == ["ran", "refused"]


def test_stock_that_was_not_exported_is_a_warning_in_advice_and_a_refusal_at_the_gateway(tmp_path):
    export = "Handle,Title,Variant SKU,Variant Inventory Tracker,Variant Price\nfjord,Wool jumper,FJ-1,shopify,60\n"
    with open_store(tmp_path, items=export) as store:
        run = store.service.run_action("store.order", {"sku": "FJ-1"}, task="Order the wool jumper", k=50)
    assert (run.status, "does not say whether" in run.message) == ("refused", True)
    assert not [step for step in run.next.interventions if step.mode == "act" and "FJ-1" in str(step.parameters)]
    (tmp_path / "advice.yaml").write_text("sources: [{items: items.csv}]")
    with rsta.load(tmp_path / "advice.yaml", data_dir=tmp_path / "advice") as service:
        slate = service.rank_actions("Order the wool jumper")
    assert any("stock of some items is not known" in warning for warning in slate.warnings)
