objective: "Add up: $12.40 $9.85 $14.10"
repo: ../../desk
grader: {run: grep -Fx 36.35 total.txt}
sandbox: {image: "proofloop-sandbox:local"}
