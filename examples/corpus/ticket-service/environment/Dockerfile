FROM proofloop-sandbox:local
WORKDIR /app
COPY tickets.py .
