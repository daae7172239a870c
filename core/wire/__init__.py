"""How capture, workers and the matcher talk: typed messages over encrypted ZeroMQ sockets."""
