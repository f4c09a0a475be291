import lightning as L
def build_trainer(config):
    return L.Trainer(devices=config.num_gpus)
