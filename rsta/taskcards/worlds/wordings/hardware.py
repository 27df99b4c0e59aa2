"""How employees write to the hardware desk."""

ORDER = """
Please order a replacement {part} for my {laptop}.
I need a new {part} for my {laptop}. Order one.
left my {part} on the train, ugh. can u get me another? its a {laptop}
Dear colleagues, I would be grateful if a {part} could be procured for my {laptop} at your convenience.
Requisition. Item: {part}. Quantity: 1. For use with: {laptop}.
A new hire starts on Monday and her {laptop} came without a {part}. Sort that out for me, would you?
Any chance of a spare {part}? The one that came with my {laptop} lives at home now.
Buy a {part}. {laptop}. Charge it to my team.
Hello, my English is not so good. For my {laptop} I am wanting one {part}, you can send it to me?
My manager has signed off on a {part} for the {laptop}, so go ahead and put it through.
This is the third time I am asking!! I STILL have no {part} for my {laptop}. Just get it shipped.
so um I was hoping to get a {part} sent over, it's for the {laptop} I use at the front desk
The dog chewed the old one. One {part} for a {laptop}, to my usual address, thanks.
Could purchasing supply me with a {part}? I have a {laptop}, if that matters.
We are kitting out the meeting room's {laptop} and the only thing missing is a {part}. Add it to this week's orders.
{part} x1 for {laptop} pls
I fly to a conference on Thursday and cannot work without a {part} for my {laptop}. Can one arrive before then?
Find a {part} that goes with a {laptop} and place the order; no need to run it past me.
Forwarding from Facilities: "Desk 14 ({laptop}) is to be issued a {part}." Over to you.
I'd like to purchase the {part} from the company catalog. My machine is the {laptop}.
Tired of borrowing my neighbour's {part} every day. Time I had my own for this {laptop}.
To do for IT: source a {part} (model: {laptop}) and have it delivered to the second floor.
Would you mind getting hold of a {part} for me? It's to go with the {laptop} I was given last spring.
Under the equipment policy I am entitled to a {part} for my {laptop}, and I hereby request one.
"""

FIT = """
Does the {part} work with my {laptop}? Don't order it yet.
Check whether the {part} in the catalog is compatible with a {laptop}.
quick q, would a {part} even fit my {laptop}? not buying, just curious
Before I ask my manager for the money, I want IT's word that the {part} suits a {laptop}.
Compatibility enquiry. Part: {part}. Device: {laptop}. No purchase at this stage.
A colleague swears the {part} won't run on a {laptop}. Is she right?
I am not sure if {part} is good for {laptop}. Please only to tell me yes or no.
Can a {laptop} take the {part} that you stock, or would I be wasting my time?
We are planning next year's budget. Find out if the {part} can be used with our {laptop} fleet.
{laptop} + {part}: ok together?
Last time you sent me something useless, so this time just confirm that the {part} matches my {laptop}.
Kindly advise whether the {part} is supported on the {laptop}. An answer is all I require.
I already own a {part} like the one in the catalog. Is it safe to use with the new {laptop}?
Have someone verify the {part} against my {laptop} and get back to me.
hmm I keep wondering if that {part} plays nicely with a {laptop}, could you look into it
No order, only a question: is the {part} the right one for a {laptop}?
For the wiki page I am writing, I need to know if the {part} is certified for the {laptop}.
Would there be any trouble connecting the {part} to a {laptop}?
My {laptop} is an older one. Tell me if the {part} will do for it, and I'll decide later.
Ask IT if the {part} and the {laptop} get along. Hold off on buying.
Helpdesk ticket 2: user wants to know if their {laptop} accepts the {part}.
Is the catalog's {part} made for the {laptop} or for some other model?
Just researching for now. {part} on a {laptop}, will that function?
Settle a bet for us: the {part} does work on a {laptop}, doesn't it?
"""

REPAIR = """
My {laptop} has a {fault}. Please open a repair ticket.
Report my {laptop} as broken: {fault}.
dropped the {laptop} this morning and now {fault} :( can someone fix it
I regret to inform you that the {laptop} issued to me has developed a {fault} and needs attention.
Incident. Device: {laptop}. Symptom: {fault}. Priority: normal.
Who do I tell about a {fault}? It's my {laptop}, and it's getting worse.
The {laptop} in the lab is out of action with a {fault}. Get a technician onto it.
Good day, my {laptop} is having {fault} since yesterday. Please to send for repairing.
I don't want a new part, I want the {fault} on my {laptop} mended.
{laptop}, {fault}, needs service
Two weeks I have put up with this {fault}. Log it and have my {laptop} seen to.
so my {laptop} has this {fault} thing going on and I guess IT should take a look
Could you raise a case with the workshop? The trouble with my {laptop} is a {fault}.
On behalf of Reception: their {laptop} has a {fault}, and they would like it repaired.
Something is wrong with my {laptop}. It looks like a {fault}. Help!
File a fault report for a {laptop} with a {fault}.
The {laptop} is still under warranty, so the {fault} should be put right for free. Start that off.
I came back from holiday to find a {fault} on my {laptop}. Can it go in for a fix?
Please let support know about the {fault} on the {laptop} at desk 9.
It pains me to say it, but my faithful {laptop} is ailing: a {fault}. Book it a doctor.
Damage notice: {fault}, {laptop}, noticed today. Please register it.
Can't work like this. {laptop} with a {fault}. Ticket please.
My kid got at the {laptop} and left it with a {fault}. Sorry! What needs doing to get it working again?
Would you put my {laptop} in the queue for maintenance? It has a {fault}.
"""

WORDINGS = {"order": ORDER, "fit": FIT, "repair": REPAIR}
