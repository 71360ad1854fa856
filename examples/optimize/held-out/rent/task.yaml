objective: "Add up: 1,450.00 86.15"
repo: ../../desk
grader: {run: grep -Fx 1536.15 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
