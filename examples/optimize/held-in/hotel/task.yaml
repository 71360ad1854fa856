objective: "Add up: €118.00 €9.50"
repo: ../../desk
grader: {run: grep -Fx 127.50 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
