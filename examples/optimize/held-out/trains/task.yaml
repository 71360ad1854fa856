objective: "Add up: €41.30 €38.90"
repo: ../../desk
grader: {run: grep -Fx 80.20 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
