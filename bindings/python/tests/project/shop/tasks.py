import os

from celery import Celery

app = Celery(broker=os.environ.get("BROKER_URL"))


@app.task(autoretry_for=[Exception], max_retries=None, default_retry_delay=0.5)
def add_line(order_id):
    from sales.models import Line

    Line.objects.create(order_id=order_id)
