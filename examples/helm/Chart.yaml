apiVersion: v2
name: training
description: One TFJob, written as a job file for tfgen's post-renderer to expand
version: 0.1.0
