objective: "Add up: 4.20 1.15 0.65"
repo: ../../desk
grader: {run: grep -Fx 6.00 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
