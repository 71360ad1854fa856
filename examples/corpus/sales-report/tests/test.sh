#!/bin/bash
if pytest -q -p no:cacheprovider /tests; then reward=1; else reward=0; fi
echo "$reward" >/logs/verifier/reward.txt
