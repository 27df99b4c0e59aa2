"""A town library's website, with one member signed in. It keeps its state in memory."""

import os
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

BOOKS = [
    ["Middlemarch", "George Eliot", "Print", "On shelf, F-ELI"],
    ["Middlemarch", "George Eliot", "Audiobook", "Out until 20 January"],
    ["Circe", "Madeline Miller", "Print", "Out until 9 January"],
    ["The Crucible", "Arthur Miller", "Print", "On shelf, 812-MIL"],
    ["Persuasion", "Jane Austen", "Large print", "On shelf, LP-AUS"],
    ["The Vegetarian", "Han Kang", "Print", "Out until 15 January"],
    ["Invisible Cities", "Italo Calvino", "Print", "On shelf, F-CAL"],
]
EVENTS = [
    ["Poetry evening", "14 January 19:00", "Free"],
    ["Family history for beginners", "16 January 10:00", "5 pounds"],
    ["Family history, advanced", "23 January 10:00", "8 pounds"],
    ["Chess club", "19 January 17:00", "Free"],
]
PAGES = {
    "": "<p>Welcome, E. Marlow.</p><p>18 December: the council cancelled the mobile library's Friday route.</p>",
    "hours": "<p>Central: Monday to Friday 9-19, Saturday 10-16, closed Sunday. Telephone 01632 960300.</p>"
    "<p>Riverside: Tuesday and Thursday 10-17. Telephone 01632 960301.</p>",
    "fees": "<p>Late books: 20p a day. Lost card: 3 pounds. Printing: 10p a page, colour 40p.</p>",
}
FORMS = {
    "profile": {"Phone": "01632 960555", "Email": "marlow@mail.example", "Branch": "Central", "Reminders": "Post"},
    "rooms": {"Room": "Study room", "Date": "", "Time": ""},
    "suggest": {"Title": "", "Author": ""},
    "contact": {"Message": ""},
}
CHOICES = {"Branch": ["Central", "Riverside"], "Reminders": ["Post", "Email"], "Room": ["Study room", "Meeting room"]}
loans = {
    "Stoner": "due 8 January",
    "Cranford": "due 12 January",
    "Wolf Hall": "due 5 January, wanted by another member",
}
bookings = ["Hold: Piranesi (ready at Central)", "Hold: Hamnet (3rd in queue)", "Event: Chess club"]


def button(action: str, item: str) -> str:
    return f'<form method=post><button name="{action}" value="{escape(item)}">{action}</button></form>'


def table(rows: list[list[str]]) -> str:
    return "<table border=1>" + "".join("<tr><td>" + "<td>".join(row) for row in rows) + "</table>"


def field(name: str, value: str) -> str:
    if name not in CHOICES:
        return f'<p><label>{name} <input name={name} value="{escape(value)}" required></label>'
    options = "".join(f"<option{' selected' * (choice == value)}>{choice}" for choice in CHOICES[name])
    return f"<p><label>{name} <select name={name}>{options}</select></label>"


def content(page: str, query: str) -> str | None:
    if page == "catalogue":
        found = [book for book in BOOKS if query.lower() in " ".join(book).lower()]
        rows = [[*book, button("Reserve", f"{book[0]}, {book[2]}")] for book in found]
        return "<form><input name=q aria-label='Title or author'><button>Search</button></form>" + table(rows)
    if page == "events":
        return table([[*event, button("Register", event[0])] for event in EVENTS])
    if page == "account":
        borrowed = table([[title, due, button("Renew", title)] for title, due in loans.items()])
        booked = table([[escape(booking), button("Cancel", booking)] for booking in bookings])
        return f"<p>You owe 1.40 pounds, payable at the desk.<h2>Loans</h2>{borrowed}<h2>Bookings</h2>{booked}"
    if page in FORMS:
        return (
            f"<form method=post>{''.join(field(*item) for item in FORMS[page].items())}<button>Submit</button></form>"
        )
    return PAGES.get(page)


def submit(page: str, form: dict[str, str]) -> str:
    match form:
        case {"Renew": title} if "wanted" in loans[title]:
            return f"{title} cannot be renewed: another member is waiting."
        case {"Renew": title}:
            loans[title] = "due 2 February"
            return f"{title} is renewed."
        case {"Cancel": booking}:
            bookings[:] = [other for other in bookings if other != booking]
            return f"Cancelled. {booking}"
        case {"Reserve": title}:
            bookings.append(f"Hold: {title}")
        case {"Register": event}:
            bookings.append(f"Event: {event}")
        case {"Room": _}:
            bookings.append(", ".join(form.values()))
        case _ if page == "profile":
            FORMS[page].update(form)
            return "Your details are saved."
        case _:
            return "Thank you. We reply within three days."
    return f"Confirmed. {bookings[-1]}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self, notice: str = "") -> None:
        page, _, query = self.path[1:].partition("?")
        body = content(page, dict(parse_qsl(query)).get("q", ""))
        names = ["", "catalogue", "account", "events", "hours", "fees", *FORMS]
        menu = " ".join(f'<a href="/{name}">{name.title() or "Home"}</a>' for name in names)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        head = f"<!doctype html><title>Elmford Library: {escape(page) or 'home'}</title><link rel=icon href=data:,>"
        self.wfile.write(f"{head}<nav>{menu}</nav><main><p>{escape(notice)}</p>{body or 'No such page.'}".encode())

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.do_GET(submit(self.path[1:], form))


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
