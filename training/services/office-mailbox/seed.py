"""Fills the mailbox."""

import imaplib
import os
import time
from datetime import UTC, datetime
from email.message import EmailMessage
from email.utils import format_datetime

# folder | day of December 2026 | read? | correspondent | subject | text
MAIL = """\
INBOX|1|y|Anne Miller <anne.miller@harbourbank.example>|Credit line renewal|We can renew the 2.5m EUR line at 4.1%. The offer holds until 20 January.
INBOX|2|y|Tom Miller <tom@millerfreight.example>|Rotterdam rates|Our 2027 rate is 1,180 EUR per container. Can we talk in January?
INBOX|3|y|Skyway <booking@skyway.example>|Your flight to Warsaw|Booking QX7L2M. SW412 leaves Hamburg on 12 January at 07:25, seat 4C.
INBOX|4|y|Hotel Wisla <desk@wisla.example>|Reservation 88214|One room, 12-14 January, 640 PLN a night. Free cancellation until 9 January.
INBOX|7|y|Jonas Weber <jonas@nordkai.example>|Board pack draft|First draft: revenue 18.2m, margin 9%.
INBOX|8|n|Port Weekly <news@portweekly.example>|Port Weekly 49|Dredging on the Elbe resumes.
INBOX|9|y|Paperlane <billing@paperlane.example>|Invoice PL-2291|412.80 EUR for office supplies, due on 8 January.
INBOX|10|n|Marta Kowalska <marta@baltyk.example>|Spotkanie w Warszawie|Czy 13 stycznia o 10:00 pasuje? Adres: ul. Prosta 20.
INBOX|11|y|Jonas Weber <jonas@nordkai.example>|Board pack draft v2|Corrected: revenue 18.6m, margin 8.4%. I removed the slide on Gdynia.
INBOX|14|n|Diego Ruiz <diego@puertosur.example>|Contrato de Valencia|Necesitamos la firma antes del 15 de enero. La penalizacion baja al 2%.
INBOX|15|n|Port Weekly <news@portweekly.example>|Port Weekly 50|Spot rates fall for a third week.
INBOX|16|n|Prize Desk <win@luckydraw.example>|You have won a cruise|Claim your cabin today.
INBOX|17|n|Priya Nair <priya@nordkai.example>|Leave request|May I take 8-12 February off? Lars covers for me.
INBOX|18|n|Kenji Sato <sato@minato.example>|Call on 14 January|Would 17:00 Tokyo time suit you?
INBOX|18|y|Skyway <booking@skyway.example>|Schedule change QX7L2M|SW412 on 12 January now leaves at 09:10.
INBOX|21|n|Logistics Forum <speakers@logforum.example>|Keynote invitation|Will you give our keynote in Vienna on 18 March? Please answer by 10 January.
INBOX|21|n|Emre Demir <emre@bogazlojistik.example>|Depo ziyareti|Izmir deposunu 26 Ocak'ta ziyaret edebilirsiniz.
INBOX|22|n|Clara Voss <voss@vosslegal.example>|Lease: notice period|Notice on the Kiel lease must reach the landlord by 31 March.
INBOX|22|y|Facilities <facilities@nordkai.example>|Garage closed|The garage is closed on 4 January. Use lot B, gate code 5521.
INBOX|23|n|Sam Okafor <sam@talentbridge.example>|CFO shortlist|Three names: Ines Duarte, Paul Renner, Mei Lin.
INBOX|28|n|Greta Holm <greta@holmpartners.example>|Lunch in January?|I am free on the 19th or the 21st.
Archive|1|y|Audit Nord <team@auditnord.example>|Audit dates|Fieldwork runs 15-19 February. Your contact is Nils Berg.
Archive|2|y|Seasure <policy@seasure.example>|Cargo policy renewal|Policy CG-7731 renews on 1 February. The premium is 23,400 EUR.
Junk|19|n|Olga Petrov <olga@rigaport.example>|Berth offer|We can offer berth 6 from April.
Sent|3|y|Tom Miller <tom@millerfreight.example>|Re: Rotterdam rates|Too high. We could sign at 1,090 EUR.
"""  # noqa: E501
ME = "Helena Brandt <helena@nordkai.example>"

for _ in range(300):
    try:
        imap = imaplib.IMAP4("127.0.0.1", int(os.environ["PORT"]))
        break
    except OSError:
        time.sleep(0.3)
imap.login("helena", "scratch")
for folder in ("Sent", "Drafts", "Archive", "Junk", "Trash", "Finance", "Newsletters", "Travel"):
    imap.create(folder)
for number, line in enumerate(MAIL.splitlines()):
    folder, day, seen, other, subject, text = line.split("|")
    when = datetime(2026, 12, int(day), 9, number, tzinfo=UTC)
    message = EmailMessage()
    message["From"], message["To"] = (ME, other) if folder == "Sent" else (other, ME)
    message["Subject"], message["Date"] = subject, format_datetime(when)
    message["Message-ID"] = f"<m{number}@mail.example>"
    message.set_content(text)
    imap.append(folder, r"(\Seen)" if seen == "y" else "()", imaplib.Time2Internaldate(when), message.as_bytes())
