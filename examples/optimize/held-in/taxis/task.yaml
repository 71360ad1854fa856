objective: "Add up: £23.00 £17.60"
repo: ../../desk
grader: {run: grep -Fx 40.60 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
