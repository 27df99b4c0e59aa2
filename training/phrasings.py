"""Model-written short requests that show how people introduce a value. Only the value model learns from them.

The recorded data is mostly long conversations and fully described parameters; everyday requests are neither.
"""

import random
import re
from collections.abc import Iterator

from rsta.core.state import Utterance
from rsta.core.values import Json
from training.moments import Moment, catalog_of

_DRAWS = 8
_VALUES: dict[str, tuple[str, list[Json]]] = {
    "file": (
        "string",
        ["plan.md", "q3/figures.xlsx", "/var/log/sync.log", "IMG_2041.png", "old_draft.txt", "lib/io.c"],
    ),
    "folder": ("string", ["archive", "Invoices", "build/out", "~/photos", "team-docs", "/srv/shared"]),
    "slug": ("string", ["billing", "dark-mode", "Roadmap", "release_4", "staging", "customers", "Atlas"]),
    "id": ("string", ["T-204", "88213", "inv_93kd2", "B7Q2XK", "4471", "c19"]),
    "key": ("integer", [204, 88213, 17, 4471, 930]),
    "count": ("integer", [2, 3, 8, 10, 25, 40]),
    "money": ("number", [12.5, 80, 249.99, 1500, 45]),
    "city": ("string", ["Lisbon", "nairobi", "Buenos Aires", "Kyoto", "leeds", "San Diego"]),
    "person": ("string", ["Ada", "Priya Nair", "Tomas", "Wei Chen"]),
    "email": ("string", ["ops@example.org", "kim.lee@example.com", "sales@example.net"]),
    "topic": ("string", ["garden furniture", "quarterly budget", "tax", "onboarding checklist", "rust compilers"]),
    "date": ("string", ["2025-03-14", "2026-11-02", "2027-01-30"]),
    "url": ("string", ["https://example.org/a/b", "https://example.com/report?id=3"]),
    "text": ("string", ["see you at noon", "Deploy is done", "needs another look"]),
}
# The tool and its parameters (? if optional), then its phrasings. {name:pool} is that parameter's value; {:pool} is nobody's.
_PHRASINGS = """
move_file source destination | move {source:file} to {destination:file} | rename {source:file} as {destination:file}
move_file source destination | put {source:file} into {destination:folder} | move {source:file} somewhere safe
copy_object src dest | copy {src:file} to {dest:folder} | make a copy of {src:file} called {dest:file}
open_document path | open {path:file} | what is in {path:file}? | open the document from {:person} | read me {:count} pages
list_folder directory | list {directory:folder} directory | what is inside the {directory:folder} folder? | list what I have
make_folder name | make a folder named {name:slug} | new folder {name:slug} please | make {:count} folders
create_channel channel_name | create a channel called {channel_name:slug} | set up the {channel_name:slug} channel
create_channel channel_name | create a channel for {:person} and me | I need a new channel
switch_branch repository branch | switch to branch {branch:slug} in {repository:folder} | check out the {branch:slug} branch
show_table table | show the {table:slug} table | columns of table {table:slug} | show me that table again
restart_service service_name | restart the {service_name:slug} service | the service is down, restart it
find_notes query limit? | find notes about {query:topic} | search for {query:topic} | look through my notes for {query:topic}
find_notes query limit? | find the top {limit:count} notes about {query:topic} | search my notes
search_products keyword max_price? | search the shop for {keyword:topic} | search for {keyword:topic}, max price {max_price:money}
recent_events count? | show the last {count:count} events | the {count:count} latest events | show events of room {:key}
list_builds project max_results? | list the last {max_results:count} builds of project {project:slug}
close_ticket ticket_id | close ticket {ticket_id:id} | close #{ticket_id:key} | close my ticket, I have waited {:count} days
get_invoice invoice_id | show invoice {invoice_id:id} | invoice number {invoice_id:key} please | find the invoice over ${:money}
get_invoice invoice_id | where is the invoice for customer {:id}? | I am {:person} and I need my invoice
delete_record id | delete record {id:id} | remove {id:id} | delete all {:count} of them
pay_bill bill_id amount | pay {amount:money} on bill {bill_id:id} | bill {bill_id:key}: pay ${amount:money} | pay bill {bill_id:key}
pay_bill bill_id amount | pay ${amount:money} towards my bill | pay bill {bill_id:id} for {amount:money} euros
transfer from_account to_account amount | send {amount:money} from {from_account:id} to {to_account:id}
transfer from_account to_account amount | transfer ${amount:money} to account {to_account:id}
add_to_cart sku quantity | add {quantity:count} of {sku:id} to my cart | put {sku:id} in the cart | add {quantity:count} more
forecast city days? | forecast in {city:city} | is it raining in {city:city}? | {days:count} day forecast for {city:city}
forecast city days? | will it rain for {:person}? | forecast in general
find_route origin destination | route from {origin:city} to {destination:city} | how do I get to {destination:city}?
book_room location date guests | a room in {location:city} on {date:date} for {guests:count} guests | book a room for {:person}
send_mail to subject body | mail {to:email} | write to {to:email} with subject "{subject:topic}" saying "{body:text}"
send_mail to subject body | mail "{body:text}" to {to:email} | send a mail about ticket {:id}
invite email role | invite {email:email} | invite {:person} to the team
find_contact name | find {name:person} in my contacts | what is the number of {name:person}? | find a contact in {:city}
assign_task task_id assignee | assign task {task_id:id} to {assignee:person} | give task {task_id:key} to someone
fetch_page url | fetch {url:url} | summarise {url:url} for {:person} | fetch the page about {:topic}
add_comment issue_number text | comment "{text:text}" on issue {issue_number:key} | comment on issue {issue_number:key}
scale_app app replicas | scale the {app:slug} app to {replicas:count} replicas | scale app {app:slug} up
"""
_PLACEHOLDER = re.compile(r"\{(\w*):(\w+)\}")


def phrasing_moments() -> Iterator[Moment]:
    chance = random.Random(0)
    for line in _PHRASINGS.strip().splitlines():
        signature, *phrasings = line.split(" | ")
        name, *parameters = signature.split()
        usual = {parameter: _VALUES[pool][0] for parameter, pool in _PLACEHOLDER.findall(line)}
        for phrasing in phrasings * _DRAWS:
            types, text = dict(usual), phrasing
            said: dict[str, list[Json]] = {}
            for parameter, pool in _PLACEHOLDER.findall(phrasing):
                types[parameter] = _VALUES[pool][0]
                said[parameter] = [chance.choice([value for value in _VALUES[pool][1] if [value] not in said.values()])]
                text = text.replace(f"{{{parameter}:{pool}}}", str(said[parameter][0]), 1)
            properties = {p.rstrip("?"): {"type": types.get(p.rstrip("?"), "string")} for p in parameters}
            schema = {
                "type": "object",
                "properties": properties,
                "required": [p for p in parameters if p in properties],
            }
            events = (Utterance("principal", chance.choice([text, f"Please {text}.", text[0].upper() + text[1:]])),)
            catalog = catalog_of([{"name": name, "inputSchema": schema}])
            yield Moment("phrasings", name, catalog, events, "call", {name: 1.0}, {name: said}, weight=0.6)
