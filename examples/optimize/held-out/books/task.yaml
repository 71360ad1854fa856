objective: "Add up: $27.99 $15.49"
repo: ../../desk
grader: {run: grep -Fx 43.48 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
