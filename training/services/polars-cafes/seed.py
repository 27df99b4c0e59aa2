from pathlib import Path

FILES = {
    "stores.csv": "store_id,name,city,seats\n1,Quay,Bristol,40\n2,Market,Bristol,24\n3,Abbey,Bath,32\n4,Mill,Frome,18",
    "products.csv": "sku,product,category,price,cost\nESP,Espresso,coffee,2.6,0.5\nLAT,Latte,coffee,3.6,0.9\n"
    "OAT,Oat latte,coffee,3.9,1.1\nCHA,Chai,tea,3.4,0.7\nBUN,Cardamom bun,bakery,3.8,1.6\nSOU,Soup,lunch,6.5,2.4\n"
    "PIE,Pork pie,lunch,4.9,2.2",
    "staff.csv": "name,store_id,role,hourly_rate,phone\nAda Miller,1,manager,16.5,07700 900201\n"
    "Ben Miller,2,barista,12.4,07700 900202\nCleo Park,3,manager,16.1,07700 900203\n"
    "Dev Rana,1,barista,12.9,07700 900204\nEva Sousa,4,baker,14.2,07700 900205",
    "loyalty.csv": "member,email,points\nM1,Ann@Example.org,120\nM2,bo@example.org,\nM3,CY@example.org,45\n"
    "M3,CY@example.org,45\nM4,di@example.org,310\nM5,,80\nM6,ed@example.org,",
    "reviews.csv": "store_id,stars,text\n1,5,Great buns\n1,2,Cold coffee order #4411\n2,4,Quick\n3,1,No wifi\n"
    "3,2,wifi dropped and order #4502 was late\n4,5,Lovely soup\n2,3,A bit cold inside",
    "targets.csv": "store_id,oct,nov,dec\n1,170,180,220\n2,150,160,190\n3,160,200,210\n4,120,130,150",
    "waste.csv": "date,store_id,sku,units\n2026-11-02,1,BUN,6\n2026-11-02,3,SOU,4\n2026-11-09,1,BUN,9\n"
    "2026-11-16,4,BUN,2\n2026-11-23,2,SOU,7",
    "Untitled.csv": "a,b\n1,2",
    "suppliers_new.csv": "Supplier Name,Lead Days\nRoast Co,3\nDairy Lane,1\nFlourish,2",
}
SKUS = ["ESP", "LAT", "OAT", "CHA", "BUN", "SOU"]

for name, month in (("oct", 10), ("nov", 11)):
    rows = [
        f"2026-{month}-{1 + i % 28:02},{1 + i % 4},{SKUS[(i + i // 4) % 6]},{1 + (i * i + month) % 23},"
        f"{'cash' if i % 5 == 0 else 'card'}"
        for i in range(56)
    ]
    FILES[f"sales_{name}.csv"] = "\n".join(["date,store_id,sku,qty,payment", *rows])
for name, text in FILES.items():
    Path(name).write_text(text + "\n")
