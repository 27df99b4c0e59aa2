"""Creates the staff and their tickets."""

from roundup import instance

STAFF = {"amiller": "Anne Miller", "tmiller": "Tom Miller", "zofia": "Zofia Nowak", "emre": "Emre Demir"}
STAFF |= {"diego": "Diego Ruiz", "priya": "Priya Nair"}
# title | priority | status | assignee | keyword | messages
TICKETS = """\
Card reader drops Bluetooth|urgent|in-progress|emre|hardware|Cafe Mono: it disconnects hourly.|Firmware 4.2 is at fault.
Receipt printer prints blank|bug|unread||hardware|Luna Yoga: only white paper comes out.
Receipt printer cuts off logo|bug|chatting|zofia|hardware|Delta Books: the top of our logo is missing.
Charged twice in November|urgent|chatting|amiller|billing|Orbit Cycles: two debits of 49 EUR, reference OC-1142.
Cannot log in after password reset|critical|unread||login|Riga Deli: all three tills are locked out.
CSV export has wrong VAT|bug|testing|diego|reports|Puerto Sur: 21% shows as 19%.|Fixed in build 812.
CSV export times out|bug|unread||reports|Holm Market: a full year never finishes.
Dark mode|wish|deferred|||Bar Nocturno: the screen is too bright at night.
Split bill by seat|feature|chatting|priya||Trattoria Pino: we need it for groups of ten.
Polish letters garbled on receipts|bug|in-progress|zofia|hardware|Piekarnia Baltyk: code page looks wrong.
Invoice address is outdated|bug|unread||billing|Voss Wines: we moved to Hafenstrasse 9.
Offline mode loses tips|critical|in-progress|emre|sync|Cafe Mono: 64 EUR of tips vanished on 12 December.
Stock count doubles after sync|urgent|resolved|diego|sync|Holm Market: counts doubled.|Removed a duplicate device.
Gift cards show zero balance|urgent|need-eg|tmiller|billing|Delta Books: some cards read 0.|Asked for card numbers.
Locked out after resetting password|bug|unread||login|Riga Deli: the night shift cannot get in either.
Barcode scanner beeps twice|bug|done-cbb|tmiller|hardware|Minato Foods: harmless but annoying.
Daily report arrives late|bug|resolved|priya|reports|Luna Yoga: it comes at noon.|Changed the time zone to Berlin.
Turkish lira symbol missing|bug|unread|||Bogaz Kebap: prices show a square.
Cheap watches best price|wish|unread|||Buy now.
Cash drawer will not open|bug|chatting|amiller|hardware|Miller Bakery: stuck since Monday. Serial CD-40917.
Loyalty points expire early|bug|unread|||Orbit Cycles: points went after 6 months, not 12.
Kitchen display freezes|bug|in-progress|priya|hardware|Trattoria Pino: it hangs above 40 open orders.
"""

db = instance.open("tracker").open("admin")
for username, realname in STAFF.items():
    db.user.create(username=username, realname=realname, address=f"{username}@tillpoint.example", roles="User")
for name in ("hardware", "billing", "login", "reports", "sync", "vip", "localisaton"):
    db.keyword.create(name=name)
for line in TICKETS.splitlines():
    title, priority, status, assignee, keyword, *texts = line.split("|")
    owner = db.user.lookup(assignee) if assignee else None
    db.issue.create(
        title=title,
        priority=db.priority.lookup(priority),
        status=db.status.lookup(status),
        assignedto=owner,
        keyword=[db.keyword.lookup(keyword)] if keyword else [],
        messages=[db.msg.create(content=text, author=owner if index else "1") for index, text in enumerate(texts)],
    )
db.commit()
