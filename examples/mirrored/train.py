"""Every worker runs this on its share of each batch, and their gradients are summed."""

import keras
import tensorflow as tf

BATCH_SIZE = 32
STEPS = 40


def points(replica):
    """Each worker makes up its own."""
    x = tf.random.uniform([256, 1], -1, 1, seed=replica.input_pipeline_id)
    dataset = tf.data.Dataset.from_tensor_slices((x, 3 * x + 2))
    return dataset.repeat().batch(replica.get_per_replica_batch_size(BATCH_SIZE))


def run(ctx):
    strategy = ctx.strategy()
    with strategy.scope():
        model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
        optimizer = keras.optimizers.SGD(0.1)
        optimizer.build(model.trainable_variables)

    def learn(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum((model(x) - y) ** 2) / BATCH_SIZE
        optimizer.apply(tape.gradient(loss, model.trainable_variables))
        return loss

    # Keras 3's model.fit does not work across workers, so the loop is written out.
    @tf.function
    def step(batches):
        return strategy.reduce("SUM", strategy.run(learn, next(batches)), axis=None)

    batches = iter(strategy.distribute_datasets_from_function(points))
    losses = [step(batches) for _ in range(STEPS)]
    return {"first_loss": losses[0], "loss": losses[-1], "replicas": strategy.num_replicas_in_sync}
