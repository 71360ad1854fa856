objective: "Add up: 250.00 (37.45)"
repo: ../../desk
grader: {run: grep -Fx 212.55 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
