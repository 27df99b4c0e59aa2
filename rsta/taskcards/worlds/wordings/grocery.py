"""How shoppers write to the shop. `when` is empty, or such as " in the morning"."""

DELIVERY = """
Add {first} and {second} to my cart, then check out{when}.
Buy {first} and {second} and have them delivered{when}.
we're out of {first} again, oh and {second}. get them sent round{when}
I should like to place an order for {first} together with {second}, to be brought to my door{when}.
Shopping list: {first}, {second}. Deliver{when}.
Can you get me some {first} and a bit of {second}? Pay with the usual card and send it over{when}.
My mother is visiting and she can't live without {first} or {second}. Make sure both arrive{when}.
Hello, I want buy {first}, also {second}. You bring to my home{when}, yes?
{first} + {second}, to my place{when}, thx
The cupboard is bare! Order {second} and {first} for delivery{when}.
okay so I need {first} and um {second} and just have it dropped off{when} please
Stuck at home with a cold. Could someone bring {first} and {second}{when}? Charge my account.
Same as last week, please: {first} and {second}, paid and shipped{when}.
Purchase one {first} and one {second}. Any brand will do. I'll take delivery{when}.
For the office kitchen we require {first} as well as {second}; kindly complete the purchase and dispatch{when}.
I forgot {first} when I was in town, and {second} too. Save me the trip and send them{when}?
Do the shopping for me. It's only {first} and {second}, and the driver can come{when} to the side gate.
Need {first}. Need {second}. Go all the way through to payment and get it here{when}.
Last time half my order never came. Try again: {first}, {second}, to my flat{when}.
Would it be possible to have {first} and {second} at my house{when}? Go ahead and pay.
Note on the fridge says "{first}, {second}". Please take care of it and have it all come{when}.
Pick out a decent {first}, grab some {second} while you're at it, and finish the order for drop-off{when}.
I'm baking this weekend, so have the shop send {first} and {second}{when}.
Restock {first} and {second}; settle the bill; home delivery{when}.
"""

CART = """
Add {first} and {second} to my cart, but don't check out.
Put {first} and {second} in the basket. I'll pay later.
stick some {first} in my trolley, {second} too, im not done shopping yet
Kindly place {first} and {second} in my cart and leave it open, as my husband may add to it.
For the cart only: {first}, {second}.
Can you start off this week's basket with {first} and {second}? More to follow.
Before I forget, save {first} and {second} to my order. We'll send it on Friday.
Please put in basket {first} and also {second}. Pay I will do myself.
{first} + {second} into cart, no checkout
I want to see the total before I commit, so just load up {first} and {second}.
um add {first} and then {second} and that's it for now, I'll finish on my laptop
My card is blocked until tomorrow. Line up {first} and {second} so they are ready to go.
Set aside {first} and {second} for me without buying anything yet.
Draft an order with {first} and {second}. The office manager has to review it first.
Two more things for the basket, {first} and {second}. Hold the delivery.
Do NOT pay for anything. All I want is {first} and {second} sitting in my cart.
Could you pop {first} and {second} on my running order? I'm still thinking about the rest.
Find a good {first} and a good {second} and add both. Stop there.
We are collecting items through the week; today's are {first} and {second}.
Fill my cart with {first} and {second}, and leave the checkout to me.
I'm short of the free shipping minimum, so park {first} and {second} in the basket until I need more.
Basket: add {first}; add {second}; keep open.
Queue up {second} and {first} for my next shop, whenever that is.
My flatmate pays this time. Just get {first} and {second} into the cart for her.
"""

RECIPE = """
Find recipes that use {first}.
What can I cook with {first}?
got way too much {first}, any ideas for dinner
I would welcome a few suggestions for dishes in which {first} features.
Recipe search: {first}.
My {first} expires on Sunday. How do I use it up?
No shopping today. I only want to know what to make out of {first}.
Please, which food I can prepare from {first}?
{first} recipes pls
The kids are bored of everything. Inspire me with something involving {first}.
so I have this {first} sitting in the cupboard and no clue what to do with it
Guests are coming and all I have is {first}. Is there a meal in that?
Show me some ways of cooking with {first}.
I bought {first} from you last week. Do you have a recipe for it?
For our newsletter we need three dishes based on {first}. Look some up.
Anything tasty that calls for {first}?
I am a hopeless cook. Give me instructions for something easy with {first} in it.
What do people bake with {first}?
Suggest a lunch. Main ingredient: {first}.
My doctor says to have more {first}, so I'm after meal ideas.
Does your cookbook have anything on {first}? I have plenty, so don't add any.
Help me plan a menu around {first}.
A neighbour gave me a crate of {first}. Now what?
Looking for a dessert or a snack made with {first}.
"""

WORDINGS = {"delivery": DELIVERY, "cart": CART, "recipe": RECIPE}
