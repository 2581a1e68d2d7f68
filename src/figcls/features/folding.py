"""An inference copy of a timm ResNet with its batch norms folded into the convolutions."""

import copy
from itertools import pairwise

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


def folded(resnet: nn.Module) -> nn.Module:
    """In timm's ResNet, a batch norm that is declared right after a convolution is also applied right after it."""
    shared = {id(tensor): tensor for tensor in (*resnet.parameters(), *resnet.buffers())}
    result = copy.deepcopy(resnet, shared)  # copies the modules, not their weights
    for parent in list(result.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(parent, first, fuse_conv_bn_eval(conv, norm))
                setattr(parent, second, nn.Identity())
    return result
