def run(ctx):
    ctx.serve()
