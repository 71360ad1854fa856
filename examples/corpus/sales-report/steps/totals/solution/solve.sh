#!/bin/bash
set -euo pipefail
cp /solution/report.py /app/report.py
