objective: "Add up: (7.25) 31.00 (2.50)"
repo: ../../desk
grader: {run: grep -Fx 21.25 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
