mkdir -p config locales schemas out
environment() {
  cat > "config/$1.yaml" <<END
server:
  port: $2
  workers: $3
database:
  host: db-$1.internal
  pool_size: $4
  timeout_seconds: 30
cache:
  ttl_seconds: 300
  timeout_seconds: 2
logging:
  level: $5
mail:
  sender: hello@plantpal.example
END
}
environment dev 3000 1 2 debug
environment staging 8080 2 10 info
environment prod 8080 8 40 warning
printf 'server:\n  port: 3100\nlogging:\n  level: trace\n' > config/local.yaml
cat > compose.yaml <<'END'
services:
  web: {image: "plantpal/web:2.4.1", ports: ["8080:8080"], depends_on: [db]}
  worker: {image: "plantpal/worker:2.4.0", restart: "no", depends_on: [db, queue]}
  db: {image: "postgres:15", restart: always}
  queue: {image: "rabbitmq:3.13"}
  adminer: {image: "adminer:4", ports: ["8081:8080"]}
END
cat > package.json <<'END'
{"name": "plantpal-web", "version": "2.4.1",
 "scripts": {"dev": "vite", "build": "vite build", "clean": "rimraf dist", "test": "jest"},
 "dependencies": {"react": "^18.3.1", "react-dom": "^18.3.1", "moment": "^2.30.1", "lodash": "^4.17.21"},
 "devDependencies": {"vite": "^5.4.0", "jest": "^29.7.0", "rimraf": "^5.0.0"}}
END
cat > pyproject.toml <<'END'
[project]
name = "plantpal-api"
version = "1.9.0"
requires-python = ">=3.10"
dependencies = ["fastapi>=0.110", "sqlalchemy>=2"]

[tool.ruff]
line-length = 88

[tool.coverage.report]
fail_under = 80
END
cat > flags.json <<'END'
{"new_checkout": {"enabled": false, "rollout": 0, "owner": "lena"},
 "new_checkout_mobile": {"enabled": true, "rollout": 10, "owner": "lena"},
 "dark_mode": {"enabled": true, "rollout": 100, "owner": "raj"},
 "photo_diagnosis": {"enabled": true, "rollout": 25, "owner": "raj"},
 "bulk_delete": {"enabled": false, "rollout": 0, "owner": "tom"},
 "legacy_export": {"enabled": true, "rollout": 100, "owner": "tom"}}
END
cat > locales/en.json <<'END'
{"nav": {"home": "Home", "plants": "My plants", "settings": "Setings"},
 "cart": {"empty": "Your cart is empty", "checkout": "Check out", "remove": "Remove"},
 "reminder": {"water": "Time to water {name}", "snooze": "Snooze"}, "promo": {"summer": "Summer sale"}}
END
cat > locales/fr.json <<'END'
{"nav": {"home": "Accueil", "plants": "Mes plantes", "settings": "Réglages"},
 "cart": {"empty": "Votre panier est vide", "remove": "Retirer"},
 "reminder": {"water": "Il faut arroser {nom}", "snooze": "Reporter"}, "promo": {"summer": "Soldes d'été"}}
END
cat > locales/sv.json <<'END'
{"nav": {"home": "Hem", "plants": "Mina växter", "settings": "Inställningar"},
 "cart": {"empty": "Din varukorg är tom", "checkout": "Till kassan", "remove": "Ta bort"},
 "reminder": {"water": "Dags att vattna {name}"}}
END
cat > schemas/config.json <<'END'
{"type": "object", "required": ["server", "database"],
 "properties": {"logging": {"properties": {"level": {"enum": ["debug", "info", "warning", "error"]}}}}}
END
