"""Slopelab's mathematics, in NumPy alone: no web, no words for users, no global random state.

Start with `stack`, which is the plain forward and backward pass, and go on to `parts`.

Networks
    stack         The forward and the backward pass through a stack of layers.
    parts         What a layer is made of. Measuring, training and the theory all use the same parts.
    blocks        How a layer's parts are put together when it has a norm or a skip.
    norms         Batch norm, layer norm and RMS norm.
    activations   The activation functions and their slopes.
    initializers  The schemes that choose the first weights.
    network       The description of a network, and the random draws that build it.

Measuring how signals vanish and explode
    measurement   Sends a batch through many random networks, and returns the sizes at every layer.
    gauge         Takes the readings while the two passes run.
    sizes         The statistics of one layer's signal.
    portrait      The single units of one network, for its picture.
    sensitivity   What the scale of the weights does to both ends of a network, and to a step of descent.
    diagnosis     Turns a measurement into a verdict, such as stable or vanishing.
    scaled        Arrays that cannot overflow, because they keep their power of ten apart.
    diagonal      The special handling of weights that are multiples of the identity.
    shortcuts     Quicker ways to the same numbers, which a first reading can skip.

Predicting the same from formulas
    neuron        The variance of one neuron's weighted sum.
    theory        The sizes at every layer of an infinitely wide stack.
    moments       The mean squares of an activation and of its slope, which the theory needs.
    criticality   Growth with depth, and the edge of chaos.
    finite_width  How narrow networks drift, and how unevenly a network stretches its input.

Normalizing the inputs of a linear model
    study         Sets one model on raw inputs beside the same model on normalized ones.
    scalers       Standardizing, whitening and the other ways to scale inputs.
    losses        The squared and the logistic loss.
    landscape     The best fit, and the cost surface around it.
    curvature     The condition number, and the learning rates that follow from the curvature.
    descent       Gradient descent on the cost surface.
    leaping       Estimates the steps of a descent that is too long to simulate.
    contest       Optimizers on the cost surface, and the search for the best settings of each.
    inertia       Closed forms for momentum on a quadratic cost.
    audit         Says whether a table needs normalizing, and with which scaler.

Training
    classifier    A network with a softmax output, and the gradient of its cost.
    optimizers    The rules that turn a gradient into a step, with clipping and the schedules of the rate.
    training      The training loop, and the search for a learning rate.
    terrain       The cost of a deep network over a plane through its weights.

Used throughout
    datasets      Synthetic data and the bundled tables.
    arrays        The array type of the signatures.
"""
