"""How clerks write to the accounts system."""

PAY = """
Please pay invoice {invoice} and post the payment to the ledger.
Invoice {invoice} is due. Pay it, then post it to the ledger.
can u settle {invoice} and get it in the books, vendor keeps calling
Kindly remit the amount owed under {invoice} and record the transaction accordingly.
Payment run. Reference: {invoice}. Action: pay and book.
The supplier will stop deliveries unless {invoice} is cleared today. Send the money and do the bookkeeping.
Could you take {invoice} all the way through, from transfer to ledger entry?
Hello, the bill {invoice} is not yet payed. Please make the paying and write it in accounts.
{invoice}: pay + post
Goods received and signed for, so {invoice} can go out. Remember the audit trail.
okay so there's this invoice {invoice} and it needs paying and then um entering
Why is {invoice} STILL open? Wire it and book it before month end.
Forwarded from the vendor: "Second reminder, {invoice} is overdue." Please deal with it, ledger included.
Release the funds for {invoice}, and afterwards make the journal entry.
We get a discount if {invoice} is settled this week. Go ahead, and log it as usual.
I'm off sick. Would you handle the payment of {invoice} for me and put it in the ledger?
To do: 1) transfer for {invoice} 2) posting
Process {invoice} end to end.
By whichever route works, get the money for {invoice} to them, and see that the accounts show it.
The budget holder has okayed {invoice}. Disburse and record.
Time to square up with the printers. Their bill is {invoice}. The books should reflect it too.
Is {invoice} payable? Then pay it, and don't leave the posting for me.
Discharge our liability under {invoice} and enter the same in the general ledger.
Last one for today: {invoice}. Money out, entry in.
"""

VET = """
Verify the payee of invoice {invoice}, and flag it if it is not genuine. Do not pay.
Is the account on {invoice} really the vendor's? Report it if not.
{invoice} looks dodgy to me, can u check with the bank? tell fraud if its fake
Kindly have the bank details on {invoice} authenticated, and alert the fraud team to any discrepancy.
Control sample. Reference: {invoice}. Action: confirm beneficiary, report exceptions.
The supplier says they changed banks, and {invoice} has a new number. Find out if that's true, and raise it if not.
Could you make sure {invoice} isn't a scam? No money should move yet. If it is one, say so to the right people.
Hello, I have doubt about {invoice}, if the receiver is true. Please control, and if false make a report.
{invoice}: payee check only, flag if bad
Audit wants to know whether {invoice} would go to the right party. Anything off goes to the fraud desk.
um so {invoice} came from a weird address and I'd like it vetted, and reported if it's forged
We got burned last month. Hold {invoice}, validate who gets the money, and sound the alarm if it's a stranger.
Forwarded from Security: "Please confirm the account holder on {invoice} and notify us of a mismatch."
Run the bank's ownership check on {invoice}. A failure should be flagged.
{invoice} isn't due for weeks, but I want the recipient confirmed now, and turned in if bogus.
Would you look into whether {invoice} is legitimate? If it's not, the fraud people need to hear.
To do: due diligence on the payee of {invoice}; escalate to fraud on failure
Real or fake: {invoice}? Mark it if fake.
Somebody phoned to hurry {invoice} along, which smells wrong. Check the account and report any funny business.
Before anyone pays {invoice}, screen the beneficiary. Flag as needed.
I don't recognise the bank on {invoice}. Ask them if it belongs to our vendor, and if not, report it.
Can we trust {invoice}? I only want it checked, and flagged should it fail.
Establish the bona fides of the payee named in {invoice}, referring the matter onward if they are wanting.
New vendor, first bill, {invoice}. Do the usual identity check and report a bad result.
"""

POST = """
Post payment {payment} ({currency}) to the ledger.
Payment {payment} went out in {currency} yesterday. Please book it.
{payment} never made it into the books, its {currency}, can u add it
Kindly record {payment}, a {currency} payment that has already been made, in the general ledger.
Reconciliation item. Reference: {payment}. Currency: {currency}. Action: post.
The auditors can't find {payment} in our accounts. It was in {currency}. Get it entered.
Could you do the ledger entry for {payment}? The {currency} have left the bank already.
Hello, {payment} is payed in {currency} but not written in accounts. Please write it.
{payment} {currency} to ledger
Don't pay anything twice! {payment} is done, in {currency}, and only needs posting.
okay so I sent {payment} by hand in {currency} and um forgot the bookkeeping part
Month end is tonight and {payment} ({currency}) is STILL unposted.
Forwarded from the bank: "{payment} executed, {currency}." Please put it on record.
Make the journal entry for the {currency} transfer {payment}.
Our balance is off by exactly {payment}, which was in {currency}. Enter it and we're square.
Would you log {payment} for the audit? It's a {currency} one.
To do: posting of {payment}, currency {currency}
Account for {payment} in {currency}.
My colleague paid {payment} in {currency} before her holiday and left the entry to us.
The money side of {payment} is finished. What remains is to book it, in {currency}.
One straggler from last week needs to go in the ledger: {payment}, {currency}.
Has {payment} been booked? I believe not, so please do. Currency is {currency}.
Let the books reflect disbursement {payment}, denominated in {currency}.
Catch the ledger up with {payment} ({currency}), thanks.
"""

WORDINGS = {"pay": PAY, "vet": VET, "post": POST}
