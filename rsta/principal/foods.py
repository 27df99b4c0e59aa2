"""Diets and families of ingredients, as English words in an item's description."""

from rsta.core.text.words import name_terms

_MEAT = (
    "meat, beef, pork, bacon, ham, chicken, turkey, lamb, veal, duck, sausage, salami, pepperoni, prosciutto, chorizo"
)
_PORK = "pork, bacon, ham, lard, salami, pepperoni, prosciutto, chorizo"
_SHELLFISH = "shellfish, shrimp, prawn, crab, lobster, mussel, oyster, clam, scallop, squid"
_FISH = "fish, salmon, tuna, cod, anchovy, sardine, trout, mackerel, herring"
_DAIRY = (
    "dairy, milk, cheese, butter, cream, yogurt, yoghurt, whey, casein, ghee, lactose, "
    "cheddar, mozzarella, parmesan, feta, brie, gouda, ricotta, kefir, buttermilk, cheesecake"
)
_FAMILIES = {
    "meat": f"{_MEAT}, steak, meatball, hamburger, cheeseburger, lard, gelatin, gelatine",
    "pork": _PORK,
    "fish": _FISH,
    "shellfish": _SHELLFISH,
    "seafood": f"seafood, {_FISH}, {_SHELLFISH}",
    "dairy": _DAIRY,
    "lactose": _DAIRY,
    "egg": "egg, mayonnaise, meringue",
    "gluten": "gluten, wheat, barley, rye, spelt, semolina, couscous, bread, pasta, spaghetti, flour, cracker, beer",
    "nut": "nut, peanut, almond, cashew, walnut, hazelnut, pecan, pistachio, macadamia, marzipan, praline",
    "soy": "soy, soya, tofu, tempeh, edamame, miso",
    "sesame": "sesame, tahini",
    "alcohol": "alcohol, wine, beer, rum, whisky, whiskey, vodka, gin, liqueur",
}
FAMILIES = {name_terms(name): words.split(", ") for name, words in _FAMILIES.items()}

DIETS = {
    "vegan": ("meat", "seafood", "dairy", "egg", "honey"),
    "vegetarian": ("meat", "seafood"),
    "pescatarian": ("meat",),
    "halal": ("pork", "alcohol"),
    "kosher": ("pork", "shellfish"),
}
LABELS = {"vegan": ("vegan", "plant based"), "vegetarian": ("vegetarian", "veggie", "vegan", "plant based")}
LABELS |= {"pescatarian": ("pescatarian", *LABELS["vegetarian"]), "halal": ("halal",), "kosher": ("kosher",)}
"""An item that says one of these fits the diet, whatever it imitates."""

FREE_OF = (
    *_FAMILIES,
    "nuts",
    "peanut",
    "wheat",
    "sugar",
    "caffeine",
    "latex",
    "bpa",
    "fragrance",
    "plastic",
    "palm oil",
)
"""As in "sugar-free". Any other such word, as in "hands-free", names a feature."""

_PLANTS = frozenset(name_terms("oat soy soya almond coconut rice cashew peanut hazelnut nut cocoa shea hemp pea"))
_GRAINS = frozenset(name_terms("rice corn almond coconut chickpea lentil buckwheat"))
IMITATIONS = dict.fromkeys(map(name_terms, ("milk", "butter", "cream", "yogurt", "yoghurt", "cheese")), _PLANTS)
IMITATIONS |= dict.fromkeys(map(name_terms, ("flour", "pasta", "cracker", "spaghetti")), _GRAINS)
"""After one of these words the ingredient is not itself: oat milk is no milk."""

FROM_ANIMALS = {name_terms(name) for name in (*DIETS["vegan"], "lactose", "pork", "fish", "shellfish")}
