about: A town library's website at http://127.0.0.1:8000, in a browser that is signed in
npm: ["@playwright/mcp@0.0.86"]
programs: [chromium, curl]
setup: |
  python "$HERE/website.py" &
  curl -s --retry 30 --retry-delay 1 --retry-connrefused -o /dev/null "http://127.0.0.1:$PORT/"
  echo "export default async ({ page }) => { await page.goto('http://127.0.0.1:$PORT/'); };" > "$HOME/start.ts"
servers:
  browser: >-
    exec playwright-mcp --config "$HERE/browser.json" --executable-path "$(command -v chromium)" --headless --isolated
    --allowed-origins "http://127.0.0.1:$PORT" --init-page "$HOME/start.ts" --image-responses omit
    $([ "$(id -u)" = 0 ] && echo --no-sandbox)
fresh_per_task: true
