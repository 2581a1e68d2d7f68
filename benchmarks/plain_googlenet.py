"""GoogLeNet with PReLU as one would write it from Table 1 of Szegedy et al. 2015, in torch's own layers.

It is the peer in training.py, and the reference that the tests hold figcls's faster one to.
"""

import torch
from torch import nn


def convolution(inputs, outputs, window, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, window, stride, window // 2), nn.PReLU(outputs))


class Inception(nn.Module):
    def __init__(self, inputs, ones, before_threes, threes, before_fives, fives, projected):
        super().__init__()
        self.ones = convolution(inputs, ones, 1)
        self.threes = nn.Sequential(convolution(inputs, before_threes, 1), convolution(before_threes, threes, 3))
        self.fives = nn.Sequential(convolution(inputs, before_fives, 1), convolution(before_fives, fives, 5))
        self.pool = nn.Sequential(nn.MaxPool2d(3, 1, 1), convolution(inputs, projected, 1))

    def forward(self, x):
        return torch.cat([self.ones(x), self.threes(x), self.fives(x), self.pool(x)], 1)


def auxiliary(inputs, classes):
    return nn.Sequential(
        nn.AvgPool2d(5, 3),
        convolution(inputs, 128, 1),
        nn.Flatten(),
        nn.Linear(2048, 1024),
        nn.PReLU(1024),
        nn.Dropout(0.7),
        nn.Linear(1024, classes),
    )


class PlainGoogLeNet(nn.Module):
    """(B, 3, 224, 224) -> the logits of the main head and of the two auxiliary ones."""

    def __init__(self, classes):
        super().__init__()
        self.lower = nn.Sequential(
            convolution(3, 64, 7, stride=2),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            nn.LocalResponseNorm(5),
            convolution(64, 64, 1),
            convolution(64, 192, 3),
            nn.LocalResponseNorm(5),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            Inception(192, 64, 96, 128, 16, 32, 32),
            Inception(256, 128, 128, 192, 32, 96, 64),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            Inception(480, 192, 96, 208, 16, 48, 64),
        )
        self.middle = nn.Sequential(
            Inception(512, 160, 112, 224, 24, 64, 64),
            Inception(512, 128, 128, 256, 24, 64, 64),
            Inception(512, 112, 144, 288, 32, 64, 64),
        )
        self.upper = nn.Sequential(
            Inception(528, 256, 160, 320, 32, 128, 128),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            Inception(832, 256, 160, 320, 32, 128, 128),
            Inception(832, 384, 192, 384, 48, 128, 128),
            nn.AvgPool2d(7),
            nn.Flatten(),
            nn.Dropout(0.4),
            nn.Linear(1024, classes),
        )
        self.lower_head = auxiliary(512, classes)
        self.middle_head = auxiliary(528, classes)

    def forward(self, x):
        lower = self.lower(x)
        middle = self.middle(lower)
        return self.upper(middle), self.lower_head(lower), self.middle_head(middle)
