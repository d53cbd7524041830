"""Only the chief runs this. Workers and parameter servers wait for its orders."""

import tensorflow as tf

STEPS = 40


def points(_):
    x = tf.random.uniform([256, 1], -1, 1)
    return tf.data.Dataset.from_tensor_slices((x, 3 * x + 2)).repeat().batch(32)


def run(ctx):
    strategy = ctx.strategy()
    with strategy.scope():
        slope, offset = tf.Variable(0.0), tf.Variable(0.0)

    def learn(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((slope * x + offset - y) ** 2)
        for variable, gradient in zip(
            (slope, offset), tape.gradient(loss, (slope, offset)), strict=True
        ):
            variable.assign_sub(0.1 * gradient)
        return loss

    @tf.function
    def step(batches):
        return strategy.reduce("MEAN", strategy.run(learn, next(batches)), axis=None)

    @tf.function
    def dataset():
        return strategy.distribute_datasets_from_function(points)

    coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
    batches = iter(coordinator.create_per_worker_dataset(dataset))
    losses = coordinator.fetch([coordinator.schedule(step, [batches]) for _ in range(STEPS)])
    return {"first_loss": losses[0], "loss": losses[-1], "device": slope.device}
