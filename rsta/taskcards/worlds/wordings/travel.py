"""How travellers write to the travel desk."""

TRIP = """
Book me a flight from {origin} to {destination}, and reserve a hotel in {destination}.
I must fly from {origin} to {destination}. Book the flight and a hotel there.
off to {destination} next week, leaving from {origin}. need a plane and a bed, can u sort both
I should be obliged if you would arrange air travel from {origin} to {destination}, with accommodation.
Travel request. From: {origin}. To: {destination}. Flight: yes. Hotel: yes.
The client wants me on site in {destination}. I'm in {origin}. Get me there and find me somewhere to sleep.
Can you organise my whole trip to {destination}? I start in {origin} and will need a room too.
Hello, I am living in {origin} and must go to {destination} by airplane. Also hotel I need. Please to book.
{origin} to {destination}, flight + hotel
Our director is speaking in {destination} and sets out from {origin}. Please take care of her ticket and lodging.
okay so I need to get from {origin} over to {destination} and um stay the night, so both of those please
Nobody has booked ANYTHING and I am due in {destination} tomorrow! Plane out of {origin}, plus a room. Now.
First a room in {destination}, or first the flight from {origin}, I don't mind, as long as I end up with both.
Make the reservations for my visit to {destination}: a seat from {origin} and a place to stay.
I'd love a direct flight to {destination} from {origin} if there is one, and a hotel that won't lose my booking.
Trade fair in {destination}. Departing {origin}. Airfare and overnight stay on the company.
Would you put together travel and a hotel for me? Home is {origin}, and the workshop is in {destination}.
Forwarded from HR: "The candidate flies in from {origin} to {destination} and needs one night." Please arrange.
Fly me out of {origin} into {destination} and put me up somewhere central.
My train was cancelled, so it will have to be a plane from {origin} to {destination}, and I'll need a hotel now too.
To do: 1) tickets {origin} to {destination} 2) room in {destination}
It's that time of year again: the {destination} audit. Usual flight from {origin}, usual sort of hotel.
Is there a way to get from {origin} to {destination} by air and stay over? If so, buy it all.
Secure passage from {origin} to {destination} and a night's board on arrival.
"""

FLIGHT = """
Book me a flight from {origin} to {destination}.
I need to fly from {origin} to {destination}. No hotel.
plane ticket {origin} to {destination} pls, crashing at a friend's
Kindly arrange my air travel from {origin} to {destination}. Accommodation is provided by the host.
Travel request. From: {origin}. To: {destination}. Flight: yes. Hotel: no.
I'm in {origin} and have a lunch meeting in {destination}. Get me on a plane; I won't be staying.
Can you get me a seat to {destination}? I leave from {origin}.
Please, one ticket for airplane, from {origin} until {destination}. Only this.
{origin} to {destination}, one way, by air
The room is already sorted, so all that's left is getting from {origin} to {destination}.
um I have to be in {destination} by tonight and I'm still in {origin}, so whatever flies
I missed my flight! Put me on the next one out of {origin} to {destination}.
Our engineer is going home to {destination} from {origin}. Please buy his fare.
Find the best connection from {origin} to {destination} and ticket it.
Day trip to {destination}, starting in {origin}. Just the airfare.
Would you reserve a flight for me, departing {origin} and arriving in {destination}?
I have a flat in {destination}, so skip the hotel and only fly me there from {origin}.
Forwarded from Sales: "Need wings, {origin} to {destination}." Could you oblige?
Direct if possible: {origin} to {destination}. Go ahead and pay for it.
It's too far to drive from {origin} to {destination}, so let's make it a plane.
To do: airline booking, {origin} to {destination}
What flies from {origin} to {destination}? Take whichever is best for me.
The conference covers my stay in {destination} but not the journey from {origin}. Please handle that part.
Get me out of {origin} and into {destination} on any airline.
"""

HOTEL = """
Reserve a hotel in {destination}.
I need a room in {destination}. I already have my flight.
somewhere to sleep in {destination} tonight? driving there so no plane
I should be grateful if you would secure accommodation for me in {destination}.
Travel request. To: {destination}. Flight: no. Hotel: yes.
My meeting in {destination} has run over and I have to stay the night. Find me a bed.
Can you put me up in {destination}? I'm coming by train.
Hello, for {destination} I am needing one room for sleeping. Please to book.
hotel, {destination}, 1 night
A visiting professor needs lodging in {destination}. She makes her own way there.
so I'll be in {destination} anyway and um I just need a place to stay
Stranded in {destination}, everything's cancelled. Get me a room before they all go!
Book somewhere decent in {destination}, and make sure they really have space.
The tickets to {destination} are bought. What's missing is the hotel.
Overnight stay in {destination}, prepaid, on the company.
Would you mind making a reservation at one of the hotels in {destination}?
My cousin in {destination} can't host me after all, so I need a plan B for the night.
Forwarded from Events: "One single in {destination} for our photographer." Please arrange.
Central or by the river, I don't mind, as long as I have a room in {destination}.
Don't book any flights. Only a place to stay in {destination}.
To do: accommodation for {destination}
Where can I stay in {destination}? Pick one and pay for it.
I'm tacking a night in {destination} onto my trip. Could you see to the hotel?
A roof over my head in {destination} is all I ask.
"""

WORDINGS = {"trip": TRIP, "flight": FLIGHT, "hotel": HOTEL}
