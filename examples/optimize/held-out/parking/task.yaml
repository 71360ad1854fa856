objective: "Add up: 3.50 3.50 7.25"
repo: ../../desk
grader: {run: grep -Fx 14.25 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
