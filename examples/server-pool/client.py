"""Runs an op on each server. Paste it into a notebook that has the pool's TensorFlow version.

python client.py pool-worker-0.ml.svc:2222 pool-worker-1.ml.svc:2222
"""

import sys

import tensorflow as tf


def use(servers):
    tf.config.experimental_connect_to_cluster(tf.train.ClusterSpec({"worker": servers}))
    for index in range(len(servers)):
        with tf.device(f"/job:worker/task:{index}"):
            total = tf.reduce_sum(tf.range(10))
        print(total.numpy(), "from", total.device)


if __name__ == "__main__":
    use(sys.argv[1:])
