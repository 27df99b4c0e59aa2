set -e
git config --global user.name "Sam Ortega"
git config --global user.email sam@parcelrate.example
git init -q -b main
put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" >> "$1"; }
save() {
  git add -A
  GIT_AUTHOR_DATE="$1T10:00:00Z" GIT_COMMITTER_DATE="$1T10:00:00Z" git commit -qm "$3" --author "$2 <${2%% *}@parcelrate.example>"
}
put README.md '# parcelrate\n\nCalcualtes shipping prices for the web shop.\n\nSupport: help@parcelrate.example'
put pyproject.toml '[project]\nname = "parcelrate"\nversion = "1.3.0"\nrequires-python = ">=3.9"\ndependencies = ["httpx==0.25.0", "pyyaml==6.0"]'
put .gitignore '__pycache__/'
put src/rates.py 'BASE_CENTS = 490\nFREE_FROM_CENTS = 5000\n\n\ndef price(weight_kg, basket_cents):\n    if basket_cents > FREE_FROM_CENTS:\n        return 0\n    return BASE_CENTS + int(weight_kg * 80)'
put src/legacy_fax.py 'FAX_NUMBER = "555-0142"\n\n\ndef send_manifest(parcels):\n    return len(parcels)'
put src/zones.py 'ZONES = {"DE": 1, "AT": 2, "FR": 2}'
save 2025-01-08 "Anna Miller" "Start the rate calculator"
put src/carriers.py 'TIMEOUT_SECONDS = 30\nRETRIES = 2\nCARRIERS = ["dhl", "gls"]'
put config/staging.yaml 'workers: 2\nlog_level: debug\ncache_seconds: 60'
put config/production.yaml 'workers: 8\nlog_level: info\ncache_seconds: 600'
save 2025-01-21 "Tom Miller" "Add carriers and settings"
put tests/test_rates.py 'from src.rates import price\n\n\ndef test_light_parcel():\n    assert price(1, 1000) == 570'
put CHANGELOG.md '# Changelog\n\n## 1.3.0\n- DHL and GLS rates'
put docs/release.md '# Releasing\nBranch release/X.Y from main, set the version in pyproject.toml, and commit as "Release X.Y.0".'
put docs/draft-pricing.md '# Pricing ideas\nFlat rate for letters.'
put docs/draft-returns.md '# Returns ideas\nPrepaid labels.'
save 2025-02-03 "Priya Nair" "Add tests and documents"
git branch release/1.3
git rm -q src/legacy_fax.py
save 2025-02-17 "Tom Miller" "Remove unused code"
sed -i 's/5000/7500/' src/rates.py
save 2025-03-04 "Anna Miller" "Raise the free shipping threshold"
git checkout -qb feature/express
put src/express.py 'SURCHARGE_CENTS = 650\nCUTOFF_HOUR = 14'
save 2025-03-10 "Priya Nair" "Add express delivery"
git checkout -qb feature/express-saturday
put src/express.py 'SATURDAY_CENTS = 900'
save 2025-03-12 "Wei Chen" "Add Saturday delivery"
git checkout -qb fix/rounding main
sed -i 's/int(weight/round(weight/' src/rates.py
save 2025-03-14 "Wei Chen" "Round the weight charge"
git checkout -q main
sed -i 's/= 30/= 5/' src/carriers.py
save 2025-03-18 "Tom Miller" "Tune carrier calls"
sed -i 's/workers: 8/workers: 4/' config/production.yaml
save 2025-03-20 "Priya Nair" "Cut hosting costs"
sed -i 's/"FR": 2/"FR": 2, "PT": 3/' src/zones.py
git add src/zones.py
put tests/test_rates.py '\n\ndef test_free_shipping():\n    assert price(1, 9000) == 0'
sed -i 's/cache_seconds: 60/cache_seconds: 0/' config/staging.yaml
put notes.txt 'ask GLS about island surcharges'
put src/customs.py 'DUTY_FREE_CENTS = 15000'
