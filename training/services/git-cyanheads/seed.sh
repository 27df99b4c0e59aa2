set -e
git config --global user.name "Noor Haddad"
git config --global user.email noor@tidewater.example
git config --global core.editor true
git config --global protocol.allow never
git config --global protocol.file.allow always
export GIT_AUTHOR_DATE=2025-06-20T09:00:00Z GIT_COMMITTER_DATE=2025-06-20T09:00:00Z
git init -q -b main
printf 'remotes/\nworktrees/\n' >> .git/info/exclude
git init -q --bare -b main remotes/origin.git
git init -q --bare -b main remotes/backup.git
git remote add origin "$ROOT/remotes/origin.git"
git remote add old-mirror "$ROOT/remotes/retired.git"
put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" >> "$1"; }
save() {
  git add -A
  GIT_AUTHOR_DATE="$1T10:00:00Z" GIT_COMMITTER_DATE="$1T10:00:00Z" git commit -qm "$3" --author "$2 <${2%% *}@tidewater.example>"
}
put README.md '# Tidewater infrastructure\nReleases are annotated tags on main.'
put k8s/api.yaml 'name: api\nreplicas: 6\nmemory: 1Gi\nimage: api:4.1'
put k8s/worker.yaml 'name: worker\nreplicas: 2\nmemory: 512Mi'
put nginx/site.conf 'proxy_read_timeout 60s;\nclient_max_body_size 20m;'
put cron/backup.cron '0 2 * * * backup-db --keep 14'
put alerts/disk.yaml 'alert: DiskFull\nthreshold: 85'
save 2025-04-02 "Jonas Berg" "feat: describe the cluster"
git tag -a v2.0.0 -m "First cluster release"
git branch chore/old-dns
put terraform/db.tf 'instance_size = "medium"\nmax_connections = 200'
save 2025-04-15 "Lena Berg" "feat: add the database"
git tag -a v2.1.0 -m "Managed database"
git branch release/2.1
git branch chore/lint
git rm -q cron/backup.cron
save 2025-05-06 "Marco Silva" "chore: tidy scheduled jobs"
sed -i 's/60s/10s/' nginx/site.conf
save 2025-05-19 "Lena Berg" "fix: fail faster on slow upstreams"
git tag v2.2.0-rc1
sed -i 's/1Gi/512Mi/' k8s/api.yaml
save 2025-06-02 "Jonas Berg" "perf: pack api pods tighter"
git tag tmp-test
git checkout -qb hotfix/tls
put nginx/tls.conf 'ssl_protocols TLSv1.2 TLSv1.3;'
save 2025-06-05 "Marco Silva" "fix: turn off TLS 1.0"
put nginx/hsts.conf 'add_header Strict-Transport-Security max-age=300;'
save 2025-06-06 "Marco Silva" "feat: try HSTS"
git checkout -qb feature/autoscale-api main
put k8s/api-hpa.yaml 'min: 4\nmax: 20'
save 2025-06-09 "Lena Berg" "feat: autoscale the api"
git checkout -qb feature/autoscale-worker main
put k8s/worker-hpa.yaml 'min: 1\nmax: 8'
save 2025-06-10 "Jonas Berg" "feat: autoscale the workers"
git checkout -qb spike/mesh main
put k8s/mesh.yaml 'sidecars: true'
save 2025-06-11 "Noor Haddad" "wip: service mesh"
git checkout -q main
put docs/oncall.md 'Page the database team after 15 minutes.'
save 2025-06-12 "Noor Haddad" "docs: add escalation rules"
git push -qu origin main release/2.1 hotfix/tls chore/old-dns feature/autoscale-api v2.0.0 v2.1.0
git checkout -qb feature/cdn
put terraform/cdn.tf 'ttl = 3600'
save 2025-06-13 "Yuki Mori" "feat: put a CDN in front"
git push -q origin feature/cdn
git checkout -q main
git branch -qD feature/cdn
git update-ref -d refs/remotes/origin/feature/cdn
put docs/dashboards.md 'Latency and saturation come first.'
save 2025-06-16 "Noor Haddad" "docs: list dashbaords"
sed -i 's/200/400/' terraform/db.tf
git stash push -qm "more db connections"
sed -i 's/20m/100m/' nginx/site.conf
git stash push -qm "bigger uploads"
sed -i 's/85/90/' alerts/disk.yaml
sed -i 's/replicas: 2/replicas: 3/' k8s/worker.yaml
put debug.out 'pod dump'
