objective: "Add up: 64.90 (19.95)"
repo: ../../desk
grader: {run: grep -Fx 44.95 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
