FROM proofloop-sandbox:local
WORKDIR /app
COPY sales.csv .
