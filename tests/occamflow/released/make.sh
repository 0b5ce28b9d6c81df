#!/bin/sh
# Writes this folder's fixtures: `sh make.sh PROGRAM`, where PROGRAM is occamflow built from commit 58452c6.
# The signing key that it leaves in state/keys is a throwaway, and the session's header is no secret.
set -eu
program=$1
site=http://127.0.0.1:28452
rm -rf state dataset crawl
python3 -m http.server 28452 --bind 127.0.0.1 --directory site 2>/dev/null &
trap 'kill $!' EXIT
sleep 2
export OCCAM_STATE_DIR="$PWD/state" OCCAM_ALLOW_PRIVATE_URLS=127.0.0.1:28452

page="\"url\": \"$site/harbour.html\""
playbook='{"schema_version": "1.0", "id": "harbour", "hosts": ["127.0.0.1"], "extract": {"contentSelectors": ["#log"]}}'
"$program" session import crew --host 127.0.0.1 --header 'X-Crew: deckhand'
"$program" call occam_playbook_save "{$page, \"playbook_json\": $playbook}"
"$program" call occam_transcode "{$page, \"emit_capsule\": true, \"cache_ttl_s\": 600}" >read.json
"$program" call occam_watch "{$page, \"include_history\": true}" >watch.json
"$program" call occam_batch_submit "{\"urls\": [\"$site/boats.html\"], \"idempotency_key\": \"done\"}" >batch.json
printf '%s\n' "$site/boats.html" "$site/light.html" | "$program" export - --out dataset
"$program" crawl "$site/harbour.html" --out crawl --max-depth 1

# Databases are kept as SQL, which reads better in a diff.
find . -name '*.sqlite' | while read -r database; do
    python3 -c 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).iterdump(), sep="\n")' "$database" >"$database.sql"
    rm -f "$database" "$database-wal" "$database-shm"
done
find . \( -name '*.lock' -o -name '*.running' \) -delete
