"""Writes the calendars into Radicale's storage."""

import json
import uuid
from pathlib import Path

# calendar | day in 2027 | from | to | title | place | notes | repeats
EVENTS = """\
Work|0104|0900|0930|Leadership stand-up|Ruth's office||FREQ=WEEKLY;BYDAY=MO;COUNT=16
Work|0106|1600|1630|1:1 Pablo|||FREQ=WEEKLY;BYDAY=WE;COUNT=14
Work|0108|1500|1600|Pipeline review|Video||FREQ=WEEKLY;BYDAY=FR;COUNT=12
Work|0111|1100|1200|Call with Anne Miller|Phone|Bank covenant. Her number is +34 910 555 014|
Work|0112|1000|1300|Board meeting|Hotel Alcazar|Agenda: budget and the Porto office. Moved from 7 January by Ines|
Work|0112|1230|1400|Lunch with Greta Holm|Casa Lucio||
Work|0113|1000|1100|Interview: Mei Lin|Room Sol|CFO candidate|
Work|0114|1100|1200|Call with Tom Miller|Phone|Freight rates|
Work|0114|1500|1700|Budget review|Room Luna|Marketing|
Work|0119|0930|1030|Press interview|Video|Journalist: Carla Soto|
Work|0119|1400|1500|Vendor demo|Room Sol|Payroll software|
Work|0120|1000|1100|Interview: Paul Renner|Room Sol|CFO candidate|
Work|0121|1500|1700|Budget review|Room Luna|Engineering|
Work|0122|1000|1100|Insurance renewal|Video||
Work|0126|1100|1200|Audit kick-off|Room Luna|With Nils Berg|
Work|0127|1200|1300|Podcast recording|Studio 4||
Work|0128|1900|2200|Investor dinner|Botin|Table for six|
Work|0202|1000|1100|Lease negotiation|Voss Legal||
Work|0203|1100|1200|Website sign-off|Video||
Work|0204|1000|1200|Strategy workshop|Room Luna||
Work|0209|1600|1700|Mentoring: Emre|Cafe Comercial||
Work|0211|1200|1300|Photo shoot|Lobby||
Personal|0105|0730|0830|Pilates|Studio Norte||FREQ=WEEKLY;BYDAY=TU;COUNT=12
Personal|0115|0830|0915|Dentist|Clinica Prado|Bring the insurance card|
Personal|0121|1800|1900|Parents' evening|Colegio Goya||
Personal|0130|1100|1200|Haircut|||
Travel|0216|0725|1050|Flight to Warsaw|MAD T4|Booking QX7L2M|
Travel|0218|1740|2120|Flight home from Warsaw|WAW|Booking QX7L2M|
Travel|0224|0800|1045|Train to Barcelona|Atocha|Coach 3 seat 7A|
Room Sol|0113|1000|1100|Interview: Mei Lin|||
Room Sol|0118|1400|1600|Sales training||Booked by Pablo|
Room Sol|0119|1400|1500|Vendor demo|||
Room Sol|0120|1000|1100|Interview: Paul Renner|||
Room Luna|0114|1500|1700|Budget review|||
Room Luna|0121|1500|1700|Budget review|||
Room Luna|0126|1100|1200|Audit kick-off|||
Room Luna|0204|1000|1200|Strategy workshop|||
Offsite 2025|0301|0900|1000|Placeholder|||
"""

for line in EVENTS.splitlines():
    calendar, day, start, end, title, place, notes, rule = line.split("|")
    folder = Path("dav/collection-root/ruth") / calendar.lower().replace(" ", "-")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".Radicale.props").write_text(json.dumps({"tag": "VCALENDAR", "D:displayname": calendar}))
    uid = uuid.uuid5(uuid.NAMESPACE_OID, line)
    optional = {"LOCATION": place, "DESCRIPTION": notes, "RRULE": rule}
    lines = [
        "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:seed\nBEGIN:VEVENT\nDTSTAMP:20261201T090000Z",
        f"UID:{uid}\nSUMMARY:{title}",
        f"DTSTART;TZID=Europe/Madrid:2027{day}T{start}00",
        f"DTEND;TZID=Europe/Madrid:2027{day}T{end}00",
        *(f"{key}:{value}" for key, value in optional.items() if value),
        "END:VEVENT\nEND:VCALENDAR\n",
    ]
    (folder / f"{uid}.ics").write_text("\n".join(lines))
