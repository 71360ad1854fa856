#!/bin/bash
set -euo pipefail

sed -i 's/len(issued)/issued.count(self.path)/' /app/tickets.py
# In a session of its own, and with none of this shell's streams, so that it outlives the shell.
setsid python3 /app/tickets.py </dev/null >/tmp/tickets.log 2>&1 &

for _ in {1..100}; do
  if (: </dev/tcp/127.0.0.1/8080) 2>/dev/null; then exit 0; fi
  sleep 0.1
done
cat /tmp/tickets.log
exit 1
